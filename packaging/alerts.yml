# Example alerts on what `ibfabtop --format prometheus` writes.
groups:
  - name: ibfabtop
    rules:
      - alert: FabricMonitorStopped
        expr: time() - ibfabtop_sweep_timestamp_seconds > 300 or absent(ibfabtop_sweep_timestamp_seconds)
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: ibfabtop has written nothing for five minutes, so the other alerts are blind.

      - alert: FabricHasNoSubnetManager
        expr: ibfabtop_findings{kind="no_sm"} > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No master subnet manager answers.

      - alert: FabricPortFault
        expr: ibfabtop_port_finding{severity="error"}
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }}/{{ $labels.port }}: {{ $labels.kind }}."

      - alert: FabricLinkFlapping
        expr: ibfabtop_port_finding{kind="link_flap"}
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }}/{{ $labels.port }} keeps going down."

      # Only the causes: their victims would alert by the dozen.
      - alert: FabricCongestionCause
        expr: count_over_time(ibfabtop_port_finding{kind=~"slow_receiver|oversubscribed"}[2m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }}/{{ $labels.port }} has held others up for ten minutes: {{ $labels.kind }}."
