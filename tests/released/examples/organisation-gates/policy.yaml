required_plugins: ["acme-gates>=0.1"]
interval: hoeffding
require_validated_evaluators: false
rules:
  # The example's cases have no topics, so this splits q001-q099 from q100-q150.
  - {id: no-slice-collapses, kind: worst_slice, metric: faithfulness, slices: '^(q\d)', margin: 0.45}
