# Release only if both gains are established, by a judge that was checked against people.
version: 1
rules:
  - id: score-went-up
    kind: superiority
    metric: faithfulness
  - id: more-answers-pass
    kind: superiority
    metric: faithfulness_passed
