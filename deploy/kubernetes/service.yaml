apiVersion: v1
kind: Service
metadata:
  name: nadir
spec:
  selector: {app: nadir}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: https, port: 8080, targetPort: https}
