[[- $production := eq (getenv "STAGE") "prod" -]]
replicaCount: [[ ternary 3 1 $production ]]
config:
[[ dict "LOG_LEVEL" (ternary "warn" "debug" $production) "CACHE_TTL" (time.Minute 90) | toYAML | indent 2 -]]
