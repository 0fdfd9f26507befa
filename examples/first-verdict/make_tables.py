"""Writes old.csv and new.csv: simulated results of a support assistant under two prompts."""

import csv
import random
from pathlib import Path

TOPICS = {
    "billing": "Why was order {} charged twice?",
    "delivery": "Where is order {}?",
    "returns": "Can I return order {}?",
}

draw = random.Random(1)
tables = {"old.csv": [], "new.csv": []}
for number in range(1, 201):
    topic = list(TOPICS)[number % 3]
    case = [f"q{number:03}", TOPICS[topic].format(4000 + number), topic]
    old = draw.random() < 0.7
    new = draw.random() < (0.95 if old else 0.55)
    for rows, correct in zip(tables.values(), (old, new), strict=True):
        rows.append([*case, str(correct).lower()])

for name, rows in tables.items():
    with Path(__file__).with_name(name).open("w", newline="") as file:
        header = ["id", "question", "topic", "correct"]
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
