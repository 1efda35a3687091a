# Keeps space for 25 more rooms, on between 2 and 100 servers of 50 rooms.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: tickd
spec:
  fleetName: tickd
  policy:
    type: Counter
    counter: {key: rooms, bufferSize: 25, minCapacity: 100, maxCapacity: 5000}
  sync:
    type: FixedInterval
    fixedInterval: {seconds: 10}
