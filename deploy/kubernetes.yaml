# One replica on SQLite. Build and push the image, name it below, then:
#   kubectl create secret generic dagbot --from-env-file=.env
#   kubectl apply -f deploy/kubernetes.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: dagbot
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dagbot
spec:
  replicas: 1
  # The old pod must let go of the SQLite file before the new one starts.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: dagbot
  template:
    metadata:
      labels:
        app: dagbot
    spec:
      automountServiceAccountToken: false
      # A Service called dagbot would otherwise set DAGBOT_PORT to tcp://ADDRESS:PORT.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: dagbot
          image: registry.example.com/dagbot:0.2.0
          envFrom:
            - secretRef:
                name: dagbot
          ports:
            - name: http
              containerPort: 8080
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: dagbot
        - name: scratch
          emptyDir: {}
