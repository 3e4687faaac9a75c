# Alerts on what `ibfabtop --format prometheus` writes, for Prometheus 2.42 and later.
# prometheus.md, among ibfabtop's docs, explains them.
#
# A link, host or switch has one alert at a time, however many findings it has and however many
# recorders see it. Each alert gives way to those above it, so their order matters.
groups:
  - name: ibfabtop
    rules:
      # A scrape that fails must not end an alert, so the last one stands in for it. The file of a
      # recorder that has stopped says nothing of the present, unless it stopped for a lost adapter.
      # While no recorder reports at all, what has fired goes on firing, since nobody saw it end.
      - record: ibfabtop:incident:lasting
        expr: >-
          max by (subject, host, place, peer, severity, kind, fault, advice) (
            (ibfabtop_incident
              or (last_over_time(ibfabtop_incident[150s])
                unless on (instance) ibfabtop_sweep_timestamp_seconds)) == 1
            unless on (instance, subnet) (time() - ibfabtop_sweep_timestamp_seconds > 300)
            or ibfabtop_incident{kind="adapter_lost"})
          or (ibfabtop:incident:lasting and on (subject) ALERTS{alertstate="firing"}
            unless on () (time() - ibfabtop_sweep_timestamp_seconds <= 300))

      # A reboot looks just like these until it has taken too long.
      - record: ibfabtop:incident:host_outage
        expr: >-
          ibfabtop:incident:lasting{kind=~"host_down|link_down|missing_link|uneven_links", host!=""}

      - alert: FabricError
        expr: >-
          max by (subject, host, place, peer) (
            ibfabtop:incident:lasting{severity="error"} unless ibfabtop:incident:host_outage)
        for: 2m
        labels: {severity: critical}
        # The kind and the advice may change while a link is bad. As labels, they would end the
        # alert and begin another.
        annotations: &incident
          summary: >-
            {{ $labels.place }}{{ with $labels.peer }} <-> {{ . }}{{ end }}:
            {{ range $i, $each := printf "max by (fault) (ibfabtop:incident:lasting{subject=%q})"
            $labels.subject | query | sortByLabel "fault" }}{{ if $i }}, {{ end }}{{
            $each.Labels.fault }}{{ end }}.
          description: >-
            {{ range $i, $each := printf "topk by (kind) (1, ibfabtop:incident:lasting{subject=%q})"
            $labels.subject | query | sortByLabel "kind" }}{{ if $i }} {{ end }}{{
            $each.Labels.kind }}: {{ $each.Labels.advice }}{{ end }}

      # Raise `for` if your hosts take longer to reboot.
      - alert: FabricHostLinkDown
        expr: >-
          max by (subject, host, place, peer) (ibfabtop:incident:host_outage)
          unless on (subject) ALERTS{alertstate="firing", alertname="FabricError"}
        for: 15m
        labels: {severity: warning}
        annotations: *incident

      - alert: FabricWarning
        expr: >-
          max by (subject, host, place, peer) (
            ibfabtop:incident:lasting{kind!~"slow_receiver|oversubscribed"}
            unless ibfabtop:incident:host_outage)
          unless on (subject)
            ALERTS{alertstate="firing", alertname=~"FabricError|FabricHostLinkDown"}
        for: 5m
        labels: {severity: warning}
        annotations: *incident

      # The ports that it holds up are part of its incident, and have no alerts of their own.
      - alert: FabricCongestionCause
        expr: >-
          max by (subject, host, place, peer) (
            ibfabtop:incident:lasting{kind=~"slow_receiver|oversubscribed"})
          unless on (subject)
            ALERTS{alertstate="firing", alertname=~"FabricError|FabricHostLinkDown|FabricWarning"}
        for: 10m
        labels: {severity: warning}
        annotations: *incident

      # This waits as long as a reboot may take, since the whole cluster may be rebooting.
      - alert: FabricManyIncidents
        expr: max(last_over_time(ibfabtop_incidents_left_out[150s])) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} more incidents have no alert of their own."
          description: Run ibfabtop to see them all.

      # The three cases are a file that has grown old, a recorder that is no longer scraped, and
      # one that has started again with fewer subnets. A lost adapter has its own alert.
      - alert: FabricMonitorStopped
        expr: >-
          count by (instance) (
            (time() - ibfabtop_sweep_timestamp_seconds > 300
              unless on (instance, subnet) ibfabtop_incident{kind="adapter_lost"})
            or time() - max by (instance) (last_over_time(ibfabtop_sweep_timestamp_seconds[3d])) > 300
              unless on (instance) ibfabtop_sweep_timestamp_seconds
            or count by (instance) (ibfabtop_sweep_timestamp_seconds)
              < max_over_time(count by (instance) (ibfabtop_sweep_timestamp_seconds)[3d:5m]))
          or absent_over_time(ibfabtop_sweep_timestamp_seconds[3d])
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: >-
            ibfabtop{{ with $labels.instance }} on {{ . }}{{ end }} has stopped reporting on a
            subnet, so its alerts are blind.
          description: Look at systemctl status ibfabtop, and at node_exporter.
