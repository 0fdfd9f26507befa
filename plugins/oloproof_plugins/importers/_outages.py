"""Tells a failed call to a judge from a judge's opinion, where only the text shows which."""

import re

# Each is matched at the start, because an opinion may well discuss an error in the answer.
_FAILED_CALL = re.compile(
    r"""
      (\w++\ ){0,3}(API|HTTP)(\ \w+){0,2}\ (error|failed)(:|,\ status\ \d|\ [-(]?\d|\ \(|$)
    | ([\w.]*(Error|Exception)|Error\ code)(:|$)
    | An\ error\ occurred\ \(\w+\)
    | Error\ (calling|parsing|running|invoking|polling|processing|from|during)\b[^:\n]{0,60}:
    | (Ollama|Vertex|Azure|Bedrock|Gemini|OpenAI|Anthropic|Mistral|Cohere|Webhook|Python|Provider
      |Service|Server|Connection|Network|Request|Embedding|Grader|Grading|Judge|Evaluation)
      (\ \w+){0,2}\ (error|failed|timed\ out|refused|reset|unavailable)(:|\.?$|\ after\ \d)
    | (\w++\ ){0,3}API\ (key|token)\ (is\ )?(not\ (set|found)|required|missing)
    | (Incorrect|Invalid|Missing)\ API\ key
    | API\ did\ not\ return
    | (HTTP\ |Error\ )?(40[0-8]|429|5[02]\d)(:|\ (?-i:[A-Z][a-z]+\b(?!\ [a-z])))
    | Rate\ limit(ed)?(:|\.?$|\ for\ )
    # A whole clause that says what stopped the call, after at most the service's name.
    | (?!(The|This|An?|It|No)\ )([\w-]++\ ){0,3}
      ( (rate\ limit|quota)\ (exceeded|reached|exhausted) | insufficient[ _](quota|credits?|balance)
      | resource[ _]exhausted | (access|permission)\ denied | deadline\ exceeded
      | (authentication|authorization|remote\ grading)\ (failed|error)
      | (URL|host|endpoint|key|token|ID|region|credentials)\ (must\ be\ set|is\ required)
      )([:.(]|$|\ (for|\(|-))
    | Response\ was\ blocked\ (with|due\ to)\ (finish|safety) | No\ candidates\ returned
    | You\ exceeded\ your\ current\ quota | Your\ credit\ balance\ is\ too\ low | Unknown\ error\.?$
    | (Malformed\ response\ data|Thread\ run\ failed|Model\ not\ found|No\ embedding\ found)
    | Failed\ to\ (call|fetch|connect\ to)\b[^:\n]{0,60}:
    | (Internal\ server\ error|Too\ many\ requests|Unauthorized|Overloaded|Timeout|fetch\ failed)
      \.?$
    | (connect\ |read\ |getaddrinfo\ )?E(CONNRE|TIMEDOUT|NOTFOUND)
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Code that catches an error often puts a few words of its own in front.
_LEAD_IN = re.compile(
    r"(Error|Exception|Failed|Could not|Unable to)\b[\w ]{0,40}: "
    r"|[\w -]{0,30}(judge|grader|grading|scorer|scoring|metric|evaluat\w+|call) (failed|error): ",
    re.IGNORECASE,
)


def is_failed_call(reason: str) -> bool:
    """Whether this reason is an error from a model's client or server."""
    if _FAILED_CALL.match(reason):
        return True
    lead_in = ": " in reason and _LEAD_IN.match(reason)
    return bool(lead_in and _FAILED_CALL.match(reason, lead_in.end()))
