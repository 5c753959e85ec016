import json

import pytest

from parallel_sidecar.config.endpoint import choose_endpoint
from parallel_sidecar.config.files import ConfigError
from parallel_sidecar.config.layers import Layers

CONFIG = {
    "defaultProvider": "Home",
    "staleWrites": "refuse",
    "soundEnabled": True,
    "providers": [
        {"name": "cloud", "baseUrl": "https://cloud.invalid/v1/", "apiKey": "cloud-key", "models": ["big"]},
        {
            "name": "home",
            "baseUrl": "http://127.0.0.1:1/v1",
            "apiKey": "home-key",
            "defaultModel": "small:7b",
        },
    ],
}
TEXT = json.dumps(CONFIG, indent=2)


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "config.json").write_bytes(content)
        return Layers(tmp_path, lambda: 1).load({"PARALLEL_HOME": str(tmp_path)}, {})

    return load


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n\r\n").encode(),
        TEXT.replace("refuse", " Refuse")
        .replace("staleWrites", "stalewrites")
        .replace("baseUrl", "baseURL")
        .encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(load, content):
    assert load(content) == load(TEXT.encode()) != load(b"")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{\n"a": 1\n"b": 2}', 'line 3: not valid JSON .* after the key "a"'),
        (b'{"staleWrites": "maybe"}', "staleWrites: .*'merge' or 'refuse'"),
        (b'{"providers": [{"apiKey": 12345}]}', "providers.0.apiKey"),
        (
            b'{"a": [{"b": "}"}],\r\n"Providers": [{},\r\n{"prices": {"m":\r\n{"input": 1}}}]}',
            "line 4, providers.1.prices.m.output",
        ),
        (b'{"sandbox": "off", "Sandbox": "workspace"}', "sandbox is given twice"),
        (b'{"maxCostPerAgent": NaN}', "finite number"),
        (b"[]", "should be an object"),
        (b'{"a": "\xf1"}', "not UTF-8"),
        (b"[" * 100_000, "nested more than 100 levels"),
    ],
    ids=range(9),
)
def test_a_broken_file_names_the_cause(load, content, message):
    with pytest.raises(ConfigError, match=f"config.json.*{message}"):
        load(content)


@pytest.mark.parametrize(
    ("env", "model", "chosen"),
    [
        ({}, None, ("127.0.0.1:1", "small:7b", "home-key")),
        ({}, "other:3b", ("127.0.0.1:1", "other:3b", "home-key")),
        ({"PARALLEL_API_KEY": "own\n", "PARALLEL_MODEL": "m"}, None, ("127.0.0.1:1", "m", "own")),
        ({"PARALLEL_API_KEY": "own"}, "Cloud:huge", ("cloud.invalid", "huge", "cloud-key")),
        (
            {"PARALLEL_BASE_URL": "http://127.0.0.1:2/v1", "PARALLEL_MODEL": "m"},
            None,
            ("127.0.0.1:2", "m", ""),
        ),
    ],
)
def test_a_key_goes_only_to_its_own_server(load, env, model, chosen):
    endpoint = choose_endpoint(load(TEXT.encode()), env, model)
    assert (endpoint.server, endpoint.model, endpoint.key) == chosen


def test_a_file_of_the_npm_program_works_as_it_is(load):
    listed = [
        {
            "name": "Ollama",
            "baseUrl": "http://localhost:11434/v1",
            "apiKey": "",
            "models": ["mistral:7b"],
            "requiresApiKey": False,
        },
        {
            "name": "Mistral",
            "baseUrl": "https://api.mistral.ai/v1",
            "apiKey": "",
            "defaultModel": "m",
            "category": "western",
        },
        {"name": "Google Gemini", "baseUrl": "https://proxy.invalid/v1", "apiKey": ""},
        {"name": "anthropic"},
    ]
    stored = {
        "language": "zh",
        "defaultProvider": "Ollama",
        "approvalMode": "auto",
        "recentFolders": ["/x"],
        "providers": listed,
    }
    settings = load(json.dumps(stored).encode())
    env = {"MISTRAL_API_KEY": "m-key", "GEMINI_API_KEY": "g-key", "ANTHROPIC_API_KEY": "a-key"}
    chosen = [
        choose_endpoint(settings, env, model)
        for model in ("mistral:7b", "mistral:large", "gemini:pro", "anthropic:c")
    ]
    assert [(one.server, one.model, one.key, one.wire) for one in chosen] == [
        ("localhost:11434", "mistral:7b", "", "chat"),
        ("api.mistral.ai", "large", "m-key", "chat"),
        ("proxy.invalid", "pro", "", "chat"),
        ("api.anthropic.com", "c", "a-key", "anthropic"),
    ]
    with pytest.raises(ConfigError, match=r"no key for Mistral .* MISTRAL_API_KEY"):
        choose_endpoint(settings, {}, "mistral:large")


@pytest.mark.parametrize("model", ["coder", "home:cloud:7b", "default:cloud:7b"])
def test_a_label_selects_the_same_server_after_the_defaults_have_changed(load, model):
    settings = load(TEXT.encode())
    first = choose_endpoint(settings, {}, model)
    settings.model, settings.default_provider = "cloud:big", "cloud"
    assert choose_endpoint(settings, {}, first.label) == first and first.server == "127.0.0.1:1"


def test_a_model_from_the_environment_is_not_taken_for_a_provider(load):
    settings, env = (
        load(TEXT.encode()),
        {"PARALLEL_BASE_URL": "http://127.0.0.1:2", "PARALLEL_MODEL": "cloud:7b"},
    )
    first = choose_endpoint(settings, env)
    assert choose_endpoint(settings, env, first.label) == first and first.recipient == "127.0.0.1:2"


def test_a_provider_saved_later_does_not_redirect_a_session(load, tmp_path):
    own = {"model": "home:m", "providers": [{"name": "home", "baseUrl": "http://127.0.0.1:2"}]}
    (tmp_path / "session-1.json").write_text(json.dumps(own))
    endpoint = choose_endpoint(load(TEXT.encode()), {})
    assert (endpoint.server, endpoint.key) == ("127.0.0.1:2", "")


def test_blanks_and_regions_that_other_programs_write_are_taken(load):
    odd = {
        "language": "zh-CN",
        "providers": [{"name": "a\ud800", "models": [None, "m"], "prices": {"m": None}}],
    }
    settings = load(json.dumps(odd).encode())
    assert (settings.language, load(b'{"language": ""}').language) == ("zh", None)
    assert (
        settings.providers[0].as_json().items() >= {"name": "a\ufffd", "models": ["m"], "prices": {}}.items()
    )
