apiVersion: apps/v1
kind: Deployment
metadata:
  name: nadir
spec:
  replicas: 2
  selector:
    matchLabels: {app: nadir}
  template:
    metadata:
      labels: {app: nadir}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector: {kubernetes.io/arch: amd64}
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: nadir
          args:
            - --store=postgresql://  # The rest is in PGHOST, PGUSER and so on.
            - --tokens=/etc/nadir/tokens
            - --tls-cert=/etc/nadir/tls.crt
            - --tls-key=/etc/nadir/tls.key
          envFrom:
            - secretRef: {name: nadir-database}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: https, containerPort: 8080}
          resources:  # The server sizes itself from these.
            requests: {cpu: "4", memory: 8Gi, ephemeral-storage: 12Gi}  # --cache-size is 10G.
            limits: {cpu: "4", memory: 8Gi}
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: access, mountPath: /etc/nadir, readOnly: true}
            - {name: cache, mountPath: /var/lib/nadir}
      volumes:
        - {name: access, secret: {secretName: nadir-access, defaultMode: 0440}}
        - {name: cache, emptyDir: {}}
