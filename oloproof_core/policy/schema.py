"""The JSON Schema of a policy, with the options of every installed rule."""

from contextlib import suppress
from typing import Any

from pydantic.json_schema import models_json_schema

from oloproof_core import registry
from oloproof_core.policy.rule import Rule
from oloproof_core.policy.settings import IMPLIED_KINDS, Policy, rule_class


def policy_schema() -> dict[str, Any]:
    classes: dict[str, type[Rule]] = {}
    for kind in registry.names("rule"):
        with suppress(registry.PluginError):
            classes[kind] = rule_class(kind)
    references, shared = models_json_schema(
        [(c, "validation") for c in (Policy, *classes.values())]
    )
    definitions = shared["$defs"]

    def defined(model: type[Any]) -> Any:
        return definitions[references[model, "validation"]["$ref"].rpartition("/")[2]]

    choices = []
    for kind, options in classes.items():
        rule = defined(options)
        implied = {"kind"} if kind in IMPLIED_KINDS.values() else set()
        choices.append(
            rule
            | {
                "properties": rule["properties"] | {"kind": {"const": kind}},
                "required": [key for key in rule["required"] if key not in implied],
            }
        )
    schema: dict[str, Any] = defined(Policy)
    schema["properties"]["rules"]["items"] = {"anyOf": choices}
    schema["properties"]["interval"] = {"enum": registry.names("interval")}
    inlined = {defined(model)["title"] for model in (Policy, *classes.values())} | {"Rule"}
    kept = {name: d for name, d in definitions.items() if d.get("title") not in inlined}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "$defs": kept}
