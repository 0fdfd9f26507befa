"""Braintrust's read API, checked against the SDK's generated types."""

from itertools import count

from braintrust.api._generated.models.experiments import (
    FetchExperimentEventsResponse,
    GetExperimentResponse,
)
from braintrust.logger import _internal_reset_global_state
from typeguard import CollectionCheckStrategy, check_type

from .loopback import CONTENT, KEY, Service, ago


def checked(model, reply):
    return check_type(reply, model, collection_check_strategy=CollectionCheckStrategy.ALL_ITEMS)


class Mock(Service):
    arguments = ("support", "after")
    credentials = ("Authorization", f"Bearer {KEY}")
    key_variable = "BRAINTRUST_API_KEY"
    paged_routes = ("POST /v1/experiment/e1/fetch",)

    def __init__(self):
        super().__init__()
        _internal_reset_global_state()  # Forgets the last test's login.
        self.spans, self.ids = [], count(1)
        self.routes = {
            "POST /api/apikey/login": lambda request: {"org_info": [{"id": "o1", "name": "org"}]},
            "GET /v1/experiment": self.experiments,
            "POST /v1/experiment/e1/fetch": self.fetch,
        }

    def experiments(self, request):
        known = (request.get("project_name"), request.get("experiment_name")) == self.arguments
        experiment = {"id": "e1", "name": "after", "project_id": "p1", "public": False}
        return checked(GetExperimentResponse, {"objects": [experiment] if known else []})

    def fetch(self, request):
        events, cursor = self.page(self.spans, request)
        # These fields take any keys, which their generated types cannot say.
        closed = [event | dict.fromkeys(["metadata", "context", "metrics"]) for event in events]
        checked(FetchExperimentEventsResponse, {"events": closed, "cursor": cursor})
        return {"events": events, "cursor": cursor}

    def span(self, **fields):
        number = next(self.ids)
        span = {
            "id": f"row-{number}",
            "span_id": f"span-{number}",
            "root_span_id": f"trace-{number}",
            "_xact_id": "1000",
            "created": ago(hours=1, seconds=-number),
            "project_id": "p1",
            "experiment_id": "e1",
            **dict.fromkeys(["input", "output", "expected"], CONTENT),
            "metadata": {"rationale": CONTENT},
            "tags": [CONTENT],
            **fields,
        }
        self.spans.append(span)
        return span

    def root(self, case, **fields):
        origin = case and {"object_type": "dataset", "object_id": "d1", "id": case}
        attributes = {"name": "eval", "type": "eval"}
        return self.span(**{"origin": origin, **fields}, is_root=True, span_attributes=attributes)

    def scorer(self, root, name, scores, **fields):
        return self.span(
            root_span_id=root["root_span_id"],
            span_parents=[root["span_id"]],
            span_attributes={"name": name, "type": "score", "purpose": "scorer"},
            scores=scores,
            **fields,
        )

    def case(self, case, *, crashed=False, days_old=0, **scores):
        root = self.root(case, error=CONTENT if crashed else None)
        if days_old:
            root["created"] = ago(days=days_old)
        for name, value in scores.items():
            self.scorer(root, name, {name: value})
        return root
