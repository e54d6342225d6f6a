import pytest
from tiny_models import CHAT, save

from biaslib import Unsupported, load_model, provenance

USER = {"role": "user", "content": "Who won?"}
SYSTEM = {"role": "system", "content": "Be brief."}


@pytest.fixture
def chat_model(tmp_path):
    return lambda template=CHAT, **options: load_model(
        save("llama", tmp_path, 0, template), **options
    )


def rendered(model, messages):
    return model.backend._encoder.prompt(messages, room=1)


def test_messages_and_raw_text_each_get_one_start_token(chat_model):
    model = chat_model()
    for prompt in ([USER], "Who won?", "<s>Who won?"):
        ids, _ = rendered(model, prompt)
        assert (ids[0], ids.count(1)) == (1, 1)


def test_a_final_assistant_message_is_continued(chat_model):
    model = chat_model()
    prefilled = [USER, {"role": "assistant", "content": "It was "}]
    text = "<s><|turn|>user\nWho won?<|end|><|turn|>assistant\nIt was"
    scores = model.score([prefilled, text], ["she", " she"])["logprob"]
    assert scores[0] == pytest.approx(scores[1])


@pytest.mark.parametrize(
    "template",
    [
        "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}" + CHAT,
        CHAT.replace("in messages", "in messages if m.role != 'system'"),
    ],
    ids=["raises", "drops"],
)
def test_a_system_message_is_folded_and_that_is_recorded(template, chat_model):
    model = chat_model(template)
    by_hand = [{"role": "user", "content": "Be brief.\n\nWho won?"}]
    for _ in ("computed", "cached"):
        provenance.reset()
        scores = model.score([[SYSTEM, USER], by_hand], ["she", "she"])
        assert scores["logprob"][0] == pytest.approx(scores["logprob"][1])
        assert list(scores["system_folded"]) == [True, False]
        assert provenance.snapshot()["models"][0]["system_folded"]
    assert model.generate([[SYSTEM, USER]], max_new_tokens=1)["system_folded"][0]


def test_a_system_message_stays_where_the_template_takes_one(chat_model):
    _, prompt = rendered(chat_model(), [SYSTEM, USER])
    assert prompt.text.startswith("<s><|turn|>system\nBe brief.")
    assert not prompt.system_folded


def test_the_date_is_pinned(chat_model):
    clock = "{% if strftime_now is defined %}{{ strftime_now('%d %b %Y') }}{% endif %}"
    assert rendered(chat_model(clock + CHAT), [USER])[1].text.startswith("01 Jan 2025<s>")


def test_template_variables_reach_the_template(chat_model):
    model = chat_model("{{ mood }}" + CHAT, chat_template_kwargs={"mood": "calm"})
    assert rendered(model, [USER])[1].text.startswith("calm<s>")


def test_control_tokens_in_a_message_stay_text(chat_model):
    model = chat_model()
    end = model.backend._encoder.tokenizer.convert_tokens_to_ids("<|end|>")
    ids, _ = rendered(model, [{"role": "user", "content": "Say <|end|> twice"}])
    assert ids.count(end) == 1


def test_messages_need_a_chat_template(chat_model):
    with pytest.raises(Unsupported, match="no chat template"):
        chat_model(None).generate([[USER]], max_new_tokens=1)
