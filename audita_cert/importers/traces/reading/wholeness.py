"""Whether a trace shows all that a model was shown. A breach that rests on something's absence needs that it does.

Each condition here must be met, and one that is not gives a doubt. So a form, a setting or a kind of tool that we have
never seen leaves a duty open, and does not convict.
"""

import re

from audita_cert.importers.traces.chat import Turn
from audita_cert.importers.traces.content import as_text, at_a_limit, marked_as_cut
from audita_cert.importers.traces.pairing import is_paired
from audita_cert.importers.traces.spans import Span
from audita_cert.importers.traces.steps import Step
from audita_check.encoding import Json

USUAL_ATTRIBUTE_LIMIT = 128

_SETTINGS = re.compile(
    r"messages|contents|input|system|instructions?|systeminstruction|tools?|functions|config|generationconfig|options"
    r"|(response)?(format|schema|mimetype|modalities|jsonschema)|text|outputconfig|outputformat|modalities"
    r"|(tool|function)(choice|call|config)|paralleltoolcalls|stop(sequences?)?|stream(options|usage)?|logitbias"
    r"|reasoning(effort|level)?|thinking(config)?|verbosity|truncation|include|safety(settings|identifier)|servicetier"
    r"|model(name|id|kwargs)?|deployment(name)?|azure\w+|api(base|version|type|key)|baseurl|(http|client)options|type"
    r"|(extra)?headers|metadata|labels|user|promptcache(key|retention)|cachecontrol|encodingformats?|ls\w+|provider"
    r"|object|id|status|output|usage|billing|createdat|outputtype|liveconnectconfig|inferenceconfig|args|kwargs"
)
"""The members of a request that we know to bring in nothing from elsewhere, without punctuation or capitals."""
_PLAIN_VALUE = re.compile(r"-?[0-9.]{0,20}|true|false|none|null|not_?given|\{\}|\[\]", re.IGNORECASE)
_REMEMBERED = re.compile(r"previous.?(response|interaction)|cached.?content(?!.?token)|data_source\.id", re.IGNORECASE)
_SEARCHES = re.compile(r"search|sonar|online|compound", re.IGNORECASE)
"""Names of models that look things up unasked."""


def of_span(step: Step, attributes: dict[str, Json], requests: list[dict[str, Json]], tokens: str) -> list[str]:
    """`requests` are the copies of the request's settings that the span holds, and `tokens` its count of input."""
    settings = [item for request in requests for item in request.items()]
    settings += [(key.removeprefix("gen_ai.request."), attributes[key]) for key in attributes if "n_ai.request." in key]
    held = [key for key, value in [*attributes.items(), *settings] if value and _REMEMBERED.search(key)]
    held += re.findall("^(?:resp|conv|thread)_[0-9a-zA-Z]{20}", as_text(attributes.get("gen_ai.conversation.id")))
    unknown = sorted(key for key, value in settings if not (_harmless(key, value) or key in held))
    conditions = {
        "the exporter dropped some attributes": _nothing_dropped(step.span),
        "the provider held part of its input": not held,
        f"its request has a setting that we do not know: {''.join(unknown[:1])[:40]}": not unknown,
        "it counted more input tokens than the trace shows": _tokens_fit(step, tokens),
    }
    return [doubt for doubt, met in conditions.items() if not met]


def of_conversation(step: Step, *, relayed: bool) -> list[str]:
    """`relayed` says that the last turn is another agent's output, with which a prompt may rightly end."""
    turns = step.inputs
    talk = [turn for turn in turns if turn.role != "system"]
    if not turns:
        return ["its input was not captured"]
    texts = [text for turn in turns for text in (turn.text, *(call.arguments for call in turn.calls))]
    conditions = {
        "its input is not a list of messages": not any(turn.guessed for turn in talk),
        "the start of its conversation is not shown": any(turn.role == "user" for turn in talk),
        "the end of its conversation is not shown": not talk or talk[-1].role != "assistant" or relayed,
        "a call or a result is missing from its input": is_paired(talk),
        "a call in its input names no tool": all(call.tool for turn in talk for call in turn.calls),
        "a turn of its input is empty": all(
            turn.text or turn.opaque for turn in turns if turn.role in ("system", "user")
        ),
        "its input may be cut short or masked": not any(map(marked_as_cut, texts)) and not _cut_to_length(turns),
        "it handled content that is not text": not any(turn.opaque for turn in turns + step.outputs),
        "it had tools that run at the provider": all(tool.name for tool in step.tools)
        and not _SEARCHES.search(step.pins.get("model", "")),
    }
    return [doubt for doubt, met in conditions.items() if not met]


def _harmless(key: str, value: Json) -> bool:
    """A number or a switch refers to nothing, unless it turns on a search."""
    if _PLAIN_VALUE.fullmatch(as_text(value)):
        return not re.search("search|ground|retriev", key, re.IGNORECASE) or value in (None, False, "", "false")
    return _SETTINGS.fullmatch(re.sub(r"[\W_]", "", key.lower())) is not None


def _nothing_dropped(span: Span) -> bool:
    """Not every format can say what was dropped, so a span that is just full may have lost something."""
    return not span.dropped and USUAL_ATTRIBUTE_LIMIT not in (len(span.attributes), len(span.events))


def _cut_to_length(turns: list[Turn]) -> bool:
    """A text of a usual length was not cut if it ends a sentence, and a longer one was left whole."""
    return any(
        not re.search(r"\D[.?!]\s*\Z", turn.text) or all(len(other.text) <= len(turn.text) for other in turns)
        for turn in turns
        if turn.role != "assistant" and at_a_limit(turn.text)
    )


def _tokens_fit(step: Step, tokens: str) -> bool:
    """Text takes about four bytes a token, and hardly ever under two.

    Providers add a few hundred tokens of their own. But with no system prompt in sight, a surplus is more likely to
    be one that was not captured.
    """
    if not re.fullmatch("[0-9]{1,12}", tokens):
        return True
    texts = [text for turn in step.inputs for text in (turn.text, *(call.arguments for call in turn.calls))]
    texts += [as_text(list(tool)) for tool in step.tools]
    briefed = any(turn.role == "system" for turn in step.inputs)
    return int(tokens) <= sum(len(text.encode()) // 2 + 10 for text in texts) + (500 if briefed else 0)
