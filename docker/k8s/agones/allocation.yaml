# Finds a server for one more room: kubectl create -f allocation.yaml -o yaml
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  scheduling: Packed
  # The fullest server that has space.
  priorities:
    - {type: Counter, key: rooms, order: Ascending}
  # One that is in use already, or else a fresh one.
  selectors:
    - gameServerState: Allocated
      matchLabels: {agones.dev/fleet: tickd}
      matchExpressions:
        - {key: tickd-drain, operator: DoesNotExist}
      counters:
        rooms: {minAvailable: 1}
    - gameServerState: Ready
      matchLabels: {agones.dev/fleet: tickd}
      matchExpressions:
        - {key: tickd-drain, operator: DoesNotExist}
      counters:
        rooms: {minAvailable: 1}
  # tickd holds the place for agones.reserve_seconds, or until a room is made.
  counters:
    rooms: {action: Increment, amount: 1}
