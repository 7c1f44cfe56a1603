# Never run. Spreads the rows of one flow over four pods, each with two private desktops.
# Build the Dockerfile, name the image below, and then:
#   kubectl create configmap offhand-flow --from-file flow.txt --from-file setup.txt --from-file rows.csv
#   kubectl apply -f packaging/job.yaml
# A ConfigMap holds 1 MiB. Put more rows than that on the volume.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: offhand-results
spec:
  # The pods may be on different nodes.
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: offhand
spec:
  completionMode: Indexed
  # Keep SHARDS equal to this.
  completions: 4
  parallelism: 4
  # A shard that fails must not end the others, which would leave rows in doubt.
  backoffLimitPerIndex: 2
  # The old pod must have let go of its shard before a new one resumes it.
  podReplacementPolicy: Failed
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: offhand
          image: offhand
          imagePullPolicy: IfNotPresent
          workingDir: /flow
          env:
            - { name: SHARDS, value: "4" }
          args:
            - sh
            - -ec
            # Kubernetes counts from 0, and --shard from 1.
            - |
              shard=$((JOB_COMPLETION_INDEX + 1))
              exec offhand run flow.txt --each rows.csv --setup setup.txt --jobs 2 --shard "$shard/$SHARDS" \
                --out "/results/$shard.csv" --resume --junit "/results/$shard.xml"
          resources:
            requests: { cpu: "2", memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: flow, mountPath: /flow, readOnly: true }
            - { name: results, mountPath: /results }
            - { name: shm, mountPath: /dev/shm }
      volumes:
        - name: flow
          configMap: { name: offhand-flow }
        - name: results
          persistentVolumeClaim: { claimName: offhand-results }
        # A container's own 64 MB is too little for browsers.
        - name: shm
          emptyDir: { medium: Memory }
