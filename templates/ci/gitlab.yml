# Reviews each merge request, and deploys each merge. Add a pipeline schedule, and it looks for changes made by hand too.
#
# Variables: PULUMI_BACKEND_URL (where the state is kept), PULUMI_CONFIG_PASSPHRASE, and as needed
# SPECWAVE_KUBE_CONFIG_BASE64, SOPS_AGE_KEY and the backend's own credentials. Of the type "file": SSH_PRIVATE_KEY,
# SSH_KNOWN_HOSTS, ANSIBLE_VAULT_PASSWORD_FILE. With GITLAB_COMMENT_TOKEN, the preview is posted as a comment.
#
# A fork's pipeline runs in the fork, which has none of these. A stack is code: never run a fork's pipeline in this
# project before reading it. Scope each variable to the environments below, so that no other job gets it.

.@NAME@:
  image: node:22
  variables:
    GIT_DEPTH: "0"
    PROJECT_FOLDER: @FOLDER@
    SPECWAVE_LOG_FORMAT: console
  parallel:
    matrix:
      - SPECWAVE_STACK: [@STACKS@]
  before_script:
    - curl -fsSL https://get.pulumi.com | sh -s -- --install-root /usr/local --no-edit-path
    - curl -fsSL --output-dir /tmp --remote-name-all "https://get.helm.sh/helm-v4.2.0-linux-amd64.tar.gz{,.sha256sum}"
    - (cd /tmp && sha256sum -c helm-*.sha256sum && tar -xzf helm-*.tar.gz && install linux-amd64/helm /usr/local/bin)
    - cd "$PROJECT_FOLDER"
    - npm ci
    - install -d -m 700 ~/.ssh
    - if [ -n "$SSH_KNOWN_HOSTS" ]; then cp "$SSH_KNOWN_HOSTS" ~/.ssh/known_hosts; fi
    # ssh refuses a key that lacks its final newline, as a pasted one often does.
    - if [ -n "$SSH_PRIVATE_KEY" ]; then { tr -d '\r' <"$SSH_PRIVATE_KEY"; echo; } | install -m 600 /dev/stdin ~/.ssh/id_ed25519; fi

@NAME@-fork:
  image: node:22
  variables:
    GIT_DEPTH: "0"
    PROJECT_FOLDER: @FOLDER@
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID != $CI_MERGE_REQUEST_PROJECT_ID && $CI_PROJECT_ID == $CI_MERGE_REQUEST_SOURCE_PROJECT_ID
  script:
    - cd "$PROJECT_FOLDER"
    - npm ci
    - npx --no specwave render-check || [ $? = 2 ]

@NAME@-review:
  extends: .@NAME@
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
  environment: { name: $SPECWAVE_STACK, action: prepare }
  script:
    # Exit 2 only says that something changes.
    - npx --no specwave render-check || [ $? = 2 ]
    - ': "${PULUMI_BACKEND_URL:?set this variable, or the preview shows every unit as new}"'
    - npx --no specwave diff --format markdown | tee diff.md
    - |
      if [ -n "$GITLAB_COMMENT_TOKEN" ]; then
        printf 'PRIVATE-TOKEN: %s\n' "$GITLAB_COMMENT_TOKEN" | curl -fsS -o /dev/null -H @- --data-urlencode body@diff.md \
          "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
      fi
  artifacts: { paths: ["$PROJECT_FOLDER/diff.md"] }

@NAME@-deploy:
  extends: .@NAME@
  stage: deploy
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  environment: { name: $SPECWAVE_STACK }
  resource_group: @NAME@-$SPECWAVE_STACK
  script:
    - ': "${PULUMI_BACKEND_URL:?set this variable, or the state is lost with the runner}"'
    # Without --prune, a merge that would remove something fails instead.
    # With exec, the signal of a cancelled job reaches specwave, which then frees the lock.
    - exec @PROGRAM@ up --yes --lock-timeout 10m

@NAME@-drift:
  extends: .@NAME@
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  environment: { name: $SPECWAVE_STACK, action: verify }
  script:
    - ': "${PULUMI_BACKEND_URL:?set this variable, or every unit shows as new}"'
    # The job fails when what is running differs from the branch.
    - exec @PROGRAM@ diff --detailed-exitcode
