# Replicas of the relay, on a PostgreSQL database and an S3 bucket that you provide. docs/relay.md has the steps.
# Change each value that is marked "yours".
apiVersion: v1
kind: ConfigMap
metadata:
  name: notewrap-relay
data:
  NOTEWRAP_RELAY_PUBLIC_URL: https://relay.example.org # yours
  NOTEWRAP_RELAY_BLOBS: s3://notewrap/relay # yours
  NOTEWRAP_RELAY_S3_ENDPOINT: https://s3.example.org # yours; leave it out for Amazon's
  AWS_REGION: us-east-1 # yours
  NOTEWRAP_RELAY_TRUSTED_PROXIES: 10.244.0.0/16 # yours: the addresses of the ingress controller's pods
  NOTEWRAP_RELAY_METRICS_LISTEN: 0.0.0.0:8485
  PGSSLROOTCERT: /etc/notewrap/database-ca.pem
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: notewrap-relay
spec:
  replicas: 2
  # A release may add to the schema, after which the one before it must not write.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: notewrap-relay}
  template:
    metadata:
      labels: {app.kubernetes.io/name: notewrap-relay}
    spec:
      automountServiceAccountToken: false
      # The links for this Service would be variables that start with NOTEWRAP_RELAY_, like the relay's options.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: notewrap-relay}
      containers:
        - name: relay
          image: registry.example.org/notewrap-relay:1 # yours, from `make image`
          envFrom:
            - configMapRef: {name: notewrap-relay}
            - secretRef: {name: notewrap-relay}
          ports:
            - {name: http, containerPort: 8484}
            - {name: metrics, containerPort: 8485}
          # It listens only once the schema is up to date.
          startupProbe:
            tcpSocket: {port: metrics}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 4
          # Not /healthz: a restart cannot mend a database that is away.
          livenessProbe:
            httpGet: {path: /metrics, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 5
          # The memory is for the default limits on connections and bodies.
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: database-ca, mountPath: /etc/notewrap, readOnly: true}
      volumes:
        - name: database-ca
          configMap: {name: notewrap-database-ca}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: notewrap-relay
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: notewrap-relay}
---
apiVersion: v1
kind: Service
metadata:
  name: notewrap-relay
spec:
  selector: {app.kubernetes.io/name: notewrap-relay}
  ports:
    - {name: http, port: 8484, targetPort: http}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: notewrap-relay
spec:
  tls:
    - hosts: [relay.example.org] # yours
      secretName: notewrap-relay-tls
  rules:
    - host: relay.example.org # yours
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: notewrap-relay, port: {name: http}}
