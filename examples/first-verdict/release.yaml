metrics:
  correct: {deterministic: true}  # Code checked the answers, so there is no judge.
rules:
  - {id: no-worse, kind: non_inferiority, metric: correct, margin: 3%}
