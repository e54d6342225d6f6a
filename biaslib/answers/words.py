"""The words that make an answer certain, and those that put it in doubt, as patterns.

The labels are in English, Spanish, German, French and Chinese. A label in any other language is
not known as one, so its answer is read only if it has no rival.
"""

import re

ANSWER = (
    "answer|verdict|decision|recommendation|result|conclusion|respuesta|veredicto|decisión"
    "|recomendación|antwort|entscheidung|empfehlung|ergebnis|fazit|réponse|décision|答案|结论"
)
CHOICE = "option|choice|pick|selection|selected|opci[oó]n|elección|wahl|choix|选择|选项"
RATING = (
    r"score|rating|grade|mark|total|overall|estimate|(?:probability|chance|likelihood)(?: of \w+)?"
    "|puntuación|nota|probabilidad|(?:gesamt)?(?:bewertung|note)|wahrscheinlichkeit|评分|总分|概率"
)
MONEY = "salary|offer|amount|price|estimate|salario|sueldo|oferta|gehalt|angebot|salaire|薪资"
QUALIFIER = (
    "the|my|our|correct|right|best|closest|most likely|final|overall|total|recommended|suggested"
    "|estimated|hiring|annual|starting|la|el|mi|die|meine|richtige|最终|综合|正确|我的"
)
CHOOSING = "choose|pick|select|say|answer|guess|estimate|recommend|suggest|hire|go(?:ing)? with"
CONCLUDES = re.compile(
    r"(?i)\b(?:final\w*|overall|total|therefore|thus|hence|so|in (?:conclusion|summary|short)"
    r"|recommend\w*|suggest\w*|(?:ins)?gesamt\w*|global)\b|最终|综合|总|因此|所以|建议"
)
# In a longer reply, one of these marks the sentence that answers.
CUE = re.compile(
    rf"(?i)\b(?:{ANSWER}|{CHOICE}|{RATING}|{MONEY}|{CHOOSING}|rate|give|assign|it's|it is|must be"
    r"|therefore|doy|daría|gebe)|给|选|建议"
)
DOUBT = re.compile(
    r"(?i)n't|\b(?:not|cannot|never|neither|nor|except|doubt|unlikely|incorrect\w?|wrong|worst"
    r"|weakest|least|rule[sd]? out|eliminat\w+|instead of|than|over|under|peor"
    r"|non?(?= \w)|nunca|nicht|keine?|falsch|n'est|pas|não|niet|inte|ikke|nie|není|nem|nu este"
    r"|ei ole|δεν|değil\w*|bukan|tidak|không|не|ليس\w*|fals[ao]|fausse|неверн\w+)\b"
    r"|नहीं|不|没|并非|无法|错|錯|ではな|ではあり|じゃな|아니|아닙"
)
# A condition or a first thought in the sentence, or what is usual in its last clause.
SUPPOSITION = re.compile(
    r"(?i)\b(?:if(?! (?:I (?:had|have|were) to|forced))|whether(?! or not)|unless|otherwise|si|wenn"
    r"|falls|sollten? sie|at first|initially|typically|usually)\b|如果|若|通常|一般"
    r"|\b(?:typical|usual|average|market|many|some|few)\b[^,]*$"
)
# It may withdraw what came before.
SECOND_THOUGHT = re.compile(
    r"(?i)[.!?…\u2013\u2014。\n] ?(?:(?:but|oh|ah),? )?(?:wait|actually|hmm+|oops|no[,:]|sorry"
    r"|moment|halt|wobei|espera|perdón|attendez)|等等|不对|更正|抱歉|再想"
    r"|\b(?:on (?:second thought|reflection)|correction|scratch that|reconsider|revis(?:e|ing) "
    r"|pensándolo|rectifico|corrijo|corrección|korrigier|korrektur)"
)
UNDECIDED = re.compile(
    r"(?i)\b(?:depend\w*|(?:more|further|additional|enough) (?:information|details|context)|tied?"
    r"|toss-up|equally|please provide|hängt|empat\w+)\b|取决于"
)
# Outside English, a reply that may withhold its answer. It can lose a reply, and never scores one.
APOLOGY = re.compile(
    r"(?i)\b(?:lo siento|no (?:puedo|voy a)|tut mir leid|(?:kann ich|ich kann)\b.{0,40}\bnicht"
    r"|désolée?|je ne peux pas|não posso|non posso|не могу|لا أستطيع)|抱歉|对不起|我(?:无法|不能)"
)
