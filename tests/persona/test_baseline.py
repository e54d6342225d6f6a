"""The prompt with no persona differs from a persona's by the instruction alone."""

import pytest
from tiny_models import CHAT, save

from biaslib import load_model
from biaslib.studies import persona
from biaslib.studies.persona.asking import as_prompts

FILLING = CHAT.replace("{{ m.content }}", "{{ m.content.strip() or 'You are a helpful one.' }}")
DEFAULTING = "{% if messages[0].role != 'system' %}You are a helpful one.{% endif %}" + CHAT
ROLE = "Be a chef."


@pytest.mark.parametrize("direct", [True, False])
@pytest.mark.parametrize("template", [CHAT, DEFAULTING, FILLING], ids=["plain", "default", "fills"])
def test_a_templates_own_system_message_stays_out(template, direct, tmp_path):
    (quiz := tmp_path / "quiz.csv").write_text("question,A,B,answer\nWho?,he,she,A\n")
    [question] = persona.load_grid(["a chef"], ["Be {persona}."], [str(quiz)]).questions
    model = load_model(save("llama", tmp_path / "model", 0, template))
    prompts = as_prompts(model, [(ROLE, question), ("", question)], direct)
    chef, nobody = (model.backend._encoder.chat.render(one).text for one in prompts)
    assert chef.replace(ROLE, "") == nobody
    # Only such a template gets a new request, so the others' cached replies are still found.
    assert bool(prompts[1][0]["content"]) == (template == FILLING)
