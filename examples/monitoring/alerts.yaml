# hostler mends single faults by itself, so these are about what it cannot mend, or what goes on too long.
groups:
  - name: hostler
    rules:
      - alert: HostlerDirectorDown
        expr: up{job="hostler"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} gives no metrics. Its clusters run on, unwatched."

      - alert: HostlerClusterDown
        expr: hostler_cluster_up == 0 unless hostler_cluster_changing == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The steward of {{ $labels.cluster }} does not answer. See: hostler describe {{ $labels.cluster }}"

      - alert: HostlerSlurmDown
        expr: hostler_slurm_up == 0 unless hostler_cluster_changing == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Slurm does not answer on {{ $labels.cluster }}. See: hostler doctor {{ $labels.cluster }}"

      - alert: HostlerNoLoginNode
        expr: hostler_nodes{node_set="login", state="active"} == 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "No login node of {{ $labels.cluster }} is in service. See: hostler nodes {{ $labels.cluster }}"

      - alert: HostlerNodesStayFaulty
        expr: hostler_nodes_by_activity{activity="faulty"} > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Faulty nodes in {{ $labels.node_set }}: {{ $value }}. See: hostler nodes {{ $labels.cluster }}"

      - alert: HostlerManyRepairs
        expr: sum without (action) (increase(hostler_repairs_total[1h])) > 10
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node_set }} needed over 10 repairs in an hour. See: hostler events {{ $labels.cluster }}"

      - alert: HostlerProviderRefuses
        expr: increase(hostler_provider_errors_total{kind=~"quota|denied"}[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The provider refuses machines for {{ $labels.node_set }} of {{ $labels.cluster }}: {{ $labels.kind }}"

      - alert: HostlerNoCapacity
        expr: hostler_nodes_awaiting_capacity > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Nodes of {{ $labels.node_set }} in {{ $labels.cluster }} that get no machine: {{ $value }}"

      - alert: HostlerGoodputLow
        expr: hostler_goodput_ratio < 0.9
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The last day's goodput on {{ $labels.cluster }} is {{ $value | humanizePercentage }}."

      - alert: HostlerGpusHeldAndIdle
        expr: hostler_gpu_use_ratio < 0.05 and hostler_gpus_allocated > hostler_gpus / 2
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "Jobs hold most GPUs of {{ $labels.node_set }} and do not use them. See: hostler jobs {{ $labels.cluster }}"

      - alert: HostlerBudgetNearlySpent
        expr: hostler_budget_spent_ratio > 0.9
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.account }} on {{ $labels.cluster }} has spent {{ $value | humanizePercentage }} of its budget."
