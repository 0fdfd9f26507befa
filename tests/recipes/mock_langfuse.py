"""Langfuse's read API, checked against the SDK's types."""

from base64 import b64encode
from datetime import datetime
from itertools import count

from langfuse.api import (
    ExperimentItemsResponse,
    ExperimentsResponse,
    GetScoresV3Response,
    ObservationsV2Response,
    ScoreConfig,
)
from langfuse.api.core.pydantic_utilities import parse_obj_as

from .loopback import CONTENT, KEY, Service, ago

TYPES = {bool: "BOOLEAN", int: "NUMERIC", float: "NUMERIC", str: "CATEGORICAL"}


class Mock(Service):
    arguments = ("after, again", ago(days=1000)[:10])
    credentials = ("Authorization", f"Basic {b64encode(f'{KEY}:{KEY}'.encode()).decode()}")
    key_variable = "LANGFUSE_SECRET_KEY"
    paged_routes = ("GET /api/public/experiment-items", "GET /api/public/v3/scores")

    def __init__(self):
        super().__init__()
        self.items, self.scores, self.ids = [], [], count(1)
        self.observations = []
        self.items_withheld = 0
        self.experiment = {}
        self.routes = {
            "GET /api/public/experiments": self.list_experiments,
            "GET /api/public/experiment-items": self.list_items,
            "GET /api/public/v3/scores": self.list_scores,
            "GET /api/public/v2/observations": self.list_observations,
        }

    def reply(self, model, records, request):
        assert int(request.get("limit", 50)) <= 100
        data, cursor = self.page(records, request)
        reply = {"data": data, "meta": {"limit": 100, **({"cursor": cursor} if cursor else {})}}
        parse_obj_as(model, reply)
        return reply

    def in_window(self, request, experiment):
        since = datetime.fromisoformat(request.get("fromStartTime"))
        return [
            item
            for item in self.items
            if datetime.fromisoformat(item["startTime"]) >= since
            and experiment in (None, item["experimentId"])
        ]

    def list_experiments(self, request):
        grouped = {}
        for item in self.in_window(request, request.get("id")):
            grouped.setdefault(item["experimentId"], []).append(item)
        experiments = [
            {
                "id": experiment,
                "name": items[0]["experimentName"],
                "description": CONTENT,
                "startTime": min(item["startTime"] for item in items),
                "endTime": ago(),
                "itemCount": len({item["id"] for item in items}),
                **self.experiment,
            }
            for experiment, items in grouped.items()
        ]
        return self.reply(ExperimentsResponse, experiments, request)

    def list_items(self, request):
        items = self.in_window(request, request.get("experimentId"))[self.items_withheld :]
        content = {
            "core": ("expectedOutput", "experimentItemMetadata"),
            "core,itemMetadata": ("expectedOutput",),
            "core,io,itemMetadata": (),
        }[request.get("fields")]
        items = [{key: item[key] for key in item if key not in content} for item in items]
        return self.reply(ExperimentItemsResponse, items, request)

    def list_observations(self, request):
        assert request.get("fields") == "core,usage"
        found = [each for each in self.observations if each["traceId"] == request.get("traceId")]
        return self.reply(ObservationsV2Response, found, request)

    def list_scores(self, request):
        traces = request.get("traceId").split(",")
        assert len(traces) <= 100
        assert set(request.get("fields").split(",")) == {"details", "subject"}
        scores = [
            score
            for score in self.scores
            if score["subject"].get("traceId", score["subject"]["id"]) in traces
        ]
        return self.reply(GetScoresV3Response, scores, request)

    def config(self, **fields):
        config = {
            "id": f"config-{next(self.ids)}",
            "name": "any",
            "description": CONTENT,
            "projectId": "p1",
            "dataType": "CATEGORICAL" if "categories" in fields else "NUMERIC",
            "isArchived": False,
            "createdAt": ago(days=1),
            "updatedAt": ago(days=1),
            **fields,
        }
        parse_obj_as(ScoreConfig, config)
        self.routes[f"GET /api/public/score-configs/{config['id']}"] = lambda request: config
        return config["id"]

    def item(self, case, **fields):
        number = next(self.ids)
        item = {
            "id": f"{number:016x}",
            "traceId": f"{number:032x}",
            "startTime": ago(hours=1, seconds=-number),
            "endTime": ago(minutes=40),
            "level": "DEFAULT",
            "environment": "sdk-experiment",
            "experimentId": "e1",
            "experimentName": self.arguments[0],
            "experimentItemId": case,
            **fields,
        }
        self.items.append(item)
        return item

    def score(self, item, name, value, step=None, **fields):
        score = {
            "id": f"score-{next(self.ids):06}",
            "projectId": "p1",
            "name": name,
            "value": value,
            "dataType": TYPES[type(value)],
            "source": "API",
            "environment": "sdk-experiment",
            "comment": CONTENT,
            "metadata": {"reason": CONTENT},
            "subject": {
                "kind": "observation",
                "id": step or item["id"],
                "traceId": item["traceId"],
            },
            **dict.fromkeys(["timestamp", "createdAt", "updatedAt"], ago(minutes=30)),
            **fields,
        }
        self.scores.append(score)
        return score

    def case(self, case, *, crashed=False, days_old=0, **scores):
        item = self.item(case, level="ERROR" if crashed else "DEFAULT")
        if days_old:
            item["startTime"] = ago(days=days_old)
        for name, value in scores.items():
            self.score(item, name, value, configId=self.config(minValue=0, maxValue=1))
        return item
