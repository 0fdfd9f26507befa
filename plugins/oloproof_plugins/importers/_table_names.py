"""What the usual names of a table's columns mean."""

import re

from oloproof_core.kit import criterion_name

_CASES = (
    "instance|sample|example|question|task|test|testcase|item|problem|prompt|query|doc|record|row"
)
_ID = re.compile(rf"(test_)?case_?id|(test_case|{_CASES})_?id|id|qid|uid|uuid")
_LESSER_ID = re.compile(r"(test_)?case(_name)?|test(_name)?|name|key|idx")
INPUTS = (
    *("question", "input", "inputs", "user_input", "query", "prompt", "instruction", "problem"),
    *(
        "problem_statement",
        "input_text",
        "user_query",
        "user_message",
        "request",
        "messages",
        "text",
    ),
)
_OUTPUT = re.compile(
    r"((model|llm|actual|generated|predicted|final|correct|true|reference|retrieved?|retrieval|"
    r"extracted|parsed|raw|pred|target)_)?"
    r"(outputs?|answers?|responses?|completions?|predictions?|generations?|labels?|contexts?)|"
    r"pred|predicted|actual|references?|targets?|solution|ideal|truth|y_true|y_pred|"
    r"(expected|gold|golden|ground_truths?)(_(outputs?|answers?|responses?|labels?|value|result))?"
)
_AMOUNT = re.compile(r"latency|latencies|duration|costs?|tokens|token_count")
# Taken for a score, a time under a second would be better the longer it is.
_TIME_OR_PRICE = re.compile(
    r"((response|run|exec|execution|wall|total|inference|generation|elapsed|processing)_)?"
    r"(time|elapsed|runtime|ttft|seconds|secs|ms|usd)(_(taken|elapsed))?(_(s|secs?|seconds|ms))?"
)
_NOT_AMOUNT = re.compile(
    r"score|ok|pass(ed)?|within|under|max|limit|budget|per_s(ec|econd)?|tokens_s(ec|econd)?|ratio|"
    r"correct(ness)?|accuracy|match(es|ed)?|f1|precision|recall|valid|met|check|efficiency|"
    r"efficient|effective(ness)?|saved|savings?|exceeded"
)
_REPEAT = re.compile(
    r"(repeat|repetition|rep|trial|try|attempt|epoch|seed|iteration|run)(_(id|idx|index|no|number))?"
)
_SETTING = re.compile(r"temperature|top_p|top_k|cluster|fold|version|\w+_id")
_SYSTEM = re.compile(
    r"(model|system|variant|version|provider|agent|llm|experiment|config|prompt_version)(_(name|id|version))?"
)
_CRITERION = re.compile(r"(metric|criteri\w*|scorer|evaluator|measure)(_name)?")
_PREFERENCE = re.compile(r"prefer\w*|winner|better\w*|choice|verdict")


def plain(header: str) -> str:
    """`Case ID` and `caseId` are both `case_id`."""
    return (
        criterion_name(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", header))
        if re.search(r"\w", header)
        else ""
    )


def _leaf(header: str) -> str:
    return plain(header.rpartition(".")[2])


def is_index(header: str, position: int) -> bool:
    """pandas' and R's row numbers, also after the file was read and saved again."""
    name = plain(header)
    if re.fullmatch(r"index_level_\d+|unnamed_0(_\d+)?", name):
        return True
    return position < 3 and (header in ("X", "...1") or name in ("", "index", "level_0"))


def is_id(header: str) -> bool:
    return _ID.fullmatch(plain(header)) is not None


def is_lesser_id(header: str) -> bool:
    return _LESSER_ID.fullmatch(plain(header)) is not None


def input_rank(header: str) -> int | None:
    """Lower for a name that is likelier to hold a case's input. None for other names."""
    section = plain(header.partition(".")[0])
    if _leaf(header) in INPUTS and not is_output(header.partition(".")[0]):
        return INPUTS.index(_leaf(header))
    return len(INPUTS) if section in ("input", "inputs") else None


def is_output(header: str) -> bool:
    """Whether it is a usual name of an answer, a reference or a context."""
    return any(_OUTPUT.fullmatch(plain(part)) for part in (header, header.partition(".")[0]))


def is_content(header: str) -> bool:
    return is_output(header) or input_rank(header) is not None


def is_amount(header: str) -> bool:
    if _TIME_OR_PRICE.fullmatch(_leaf(header)):
        return True
    name = f"_{plain(header)}_"
    return bool(re.search(f"_({_AMOUNT.pattern})_", name)) and not re.search(
        f"_({_NOT_AMOUNT.pattern})_", name
    )


def is_repeat(header: str) -> bool:
    return _REPEAT.fullmatch(_leaf(header)) is not None


def is_setting(header: str) -> bool:
    """Whether its numbers say how a case was run, and not how it did."""
    return is_repeat(header) or _SETTING.fullmatch(_leaf(header)) is not None


def is_system(header: str) -> bool:
    return _SYSTEM.fullmatch(_leaf(header)) is not None


def is_criterion(header: str) -> bool:
    return _CRITERION.fullmatch(plain(header)) is not None


def is_preference(header: str) -> bool:
    return _PREFERENCE.fullmatch(_leaf(header)) is not None
