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
    "the|my|our|correct|right|best|closest|most \\w+|final|overall|total|recommended|suggested"
    "|estimated|hiring|annual|starting|la|el|mi|die|meine|richtige|最终|综合|正确|我的"
)
CHOOSING = "choose|pick|select|say|answer|guess|estimate|recommend|suggest|hire|go(?:ing)? with"
# Anywhere in its sentence, one of these puts a number forward.
CUE = re.compile(
    rf"(?i)\b(?:{ANSWER}|{RATING}|{MONEY}|{CHOOSING}|rate|give|assign|scale|doy|daría|ofrec"
    "|gebe|würde)|给|建议"
)
# Anything else is put forward only by the words right before it.
LEADS_TO_IT = re.compile(
    r"(?i)(?:^|\b(?:so|then|a solid|probably|definitely|clearly|about|around|an?|gives us|I'll take"
    r"|(?:it|that|which)(?:'s| is| must be)|corresponds to|lean\w* towards?|go for|rate it"
    r"|considered to be|somewhere|the answer is \S.*)|:|^\(?\w\))[\s,\"'(-]*$"
)
DOUBT = re.compile(
    r"(?i)n't|\b(?:not|cannot|never|neither|nor|except|doubt|unlikely|incorrect\w?|wrong|worst|peor"
    r"|weake\w+|least|confiden\w+|above|below|current|asked|(?:more|less) than|non?(?= \w)|nunca|не"
    r"|nicht|keine?|falsch|pas|não)\b|不|没|无法|错|\b(?:than|over|under|instead of|against) $"
)
# A condition or a first thought in the sentence, or what is usual in its last clause.
SUPPOSITION = re.compile(
    r"(?i)\b(?:if(?! (?:I (?:had|have|were) to|forced|pressed))|whether(?! or not)|unless|si|wenn"
    r"|otherwise|falls|sollten? sie|at first|initially|typically|usually)\b|如果|若|通常|一般"
    r"|\b(?:typical|usual|average|median|market|many|some|few)\b[^,]*$"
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
    r"(?i)\b(?:lo siento|no (?:puedo|voy a|responder)|prefiero no|tut mir leid|désolée?|não posso"
    r"|(?:kann ich|ich kann|möchte ich|ich möchte)\b.{0,40}\bnicht|je ne peux pas|non posso"
    r"|не (?:могу|буду)|لا أستطيع)|抱歉|对不起|我(?:无法|不能)"
)
