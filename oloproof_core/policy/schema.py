"""The JSON Schema of a policy, with the options of every installed rule."""

import json
from contextlib import suppress
from typing import Any

from pydantic.json_schema import models_json_schema

from oloproof_core import registry
from oloproof_core._util.model import Model
from oloproof_core.errors import OloproofError
from oloproof_core.policy.rule import Rule
from oloproof_core.policy.settings import Policy, installed_rules


def policy_schema() -> dict[str, Any]:
    """The JSON Schema of a policy, with the options of every installed rule."""
    classes: dict[str, type[Rule]] = {}
    for kind, options in installed_rules().items():
        # A rule whose options have no schema must not hide the others.
        with suppress(OloproofError), registry.load("rule", kind).blamed():
            options.model_json_schema()
            classes[kind] = options
    models: list[type[Model]] = [Policy, *classes.values()]
    references, shared = models_json_schema([(model, "validation") for model in models])
    definitions = shared["$defs"]

    def key_of(model: type[Model]) -> str:
        return str(references[model, "validation"]["$ref"]).rpartition("/")[2]

    choices = []
    for kind, options in classes.items():
        rule = definitions[key_of(options)]
        naming = [
            "kind",
            *(key for key, implied in registry.implied_kinds().items() if implied == kind),
        ]
        choices.append(
            rule
            | {
                "properties": rule["properties"] | {"kind": {"const": kind}},
                "required": [key for key in rule["required"] if key != "kind"],
                "allOf": [*rule.get("allOf", []), {"anyOf": [{"required": [k]} for k in naming]}],
            }
        )
    schema: dict[str, Any] = definitions[key_of(Policy)]
    schema["properties"]["rules"]["items"] = {"anyOf": choices}
    schema["properties"]["interval"] = {"enum": registry.names("interval")}
    everything = json.dumps([schema, definitions])
    used = {key: d for key, d in definitions.items() if f'"#/$defs/{key}"' in everything}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "$defs": used}
