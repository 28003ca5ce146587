# Reviews each pull request, deploys each merge, and looks for changes made by hand once a day.
#
# Variables: PULUMI_BACKEND_URL (where the state is kept), SSH_KNOWN_HOSTS.
# Secrets: PULUMI_CONFIG_PASSPHRASE, and as needed KUBECONFIG_BASE64, SSH_PRIVATE_KEY, ANSIBLE_VAULT_PASSWORD,
# SOPS_AGE_KEY and the backend's own credentials. To require an approval, protect a stack's environment.
name: @NAME@

on:
  # Never pull_request_target: a stack is code, and that event would run a fork's with the secrets.
  pull_request:
  push:
    branches: [@BRANCH@]
  schedule:
    - cron: "17 6 * * *"

env:
  SPECWAVE_LOG_FORMAT: console

permissions:
  contents: read

defaults:
  run:
    working-directory: @FOLDER@

jobs:
  fork:
    name: render-check, without secrets
    # Dependabot gets no secrets either, and its branches bring other people's code.
    if: >-
      github.event_name == 'pull_request' && (github.event.pull_request.head.repo.full_name != github.repository
      || github.event.pull_request.user.login == 'dependabot[bot]' || github.actor == 'dependabot[bot]')
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 22 }
      - run: npm ci
      - run: npx --no specwave render-check --format markdown >>"$GITHUB_STEP_SUMMARY" || [ $? = 2 ]

  review:
    if: >-
      github.event_name == 'pull_request' && github.actor != 'dependabot[bot]'
      && github.event.pull_request.user.login != 'dependabot[bot]'
      && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    strategy:
      fail-fast: false
      matrix:
        stack: [@STACKS@]
    env:
      SPECWAVE_STACK: ${{ matrix.stack }}
      PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
    steps:
      - uses: actions/checkout@v5
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: ./.github/actions/specwave
        with:
          working-directory: @FOLDER@
          ssh-private-key: ${{ secrets.SSH_PRIVATE_KEY }}
          ssh-known-hosts: ${{ vars.SSH_KNOWN_HOSTS }}
          vault-password: ${{ secrets.ANSIBLE_VAULT_PASSWORD }}
      - name: render-check
        env:
          SOPS_AGE_KEY: ${{ secrets.SOPS_AGE_KEY }}
        # Exit 2 only says that something changes.
        run: npx --no specwave render-check --format markdown >>"$GITHUB_STEP_SUMMARY" || [ $? = 2 ]
      - name: Preview
        env:
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          SPECWAVE_KUBE_CONFIG_BASE64: ${{ secrets.KUBECONFIG_BASE64 }}
          SOPS_AGE_KEY: ${{ secrets.SOPS_AGE_KEY }}
        run: |
          : "${PULUMI_BACKEND_URL:?set this variable, or the preview shows every unit as new}"
          exec @PROGRAM@ diff --format markdown >"$RUNNER_TEMP/diff.md"
      - name: Comment
        uses: actions/github-script@v8
        with:
          script: |
            const marker = `<!-- @NAME@ ${process.env.SPECWAVE_STACK} -->\n`;
            const body = marker + require("node:fs").readFileSync(`${process.env.RUNNER_TEMP}/diff.md`, "utf8");
            const issue = { ...context.repo, issue_number: context.issue.number };
            const comments = await github.paginate(github.rest.issues.listComments, issue);
            const earlier = comments.find((each) => each.user.type === "Bot" && each.body.startsWith(marker));
            if (earlier) await github.rest.issues.updateComment({ ...context.repo, comment_id: earlier.id, body });
            else await github.rest.issues.createComment({ ...issue, body });

  deploy:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    strategy:
      max-parallel: 1
      matrix:
        stack: [@STACKS@]
    environment: ${{ matrix.stack }}
    concurrency: @NAME@-${{ matrix.stack }}
    env:
      SPECWAVE_STACK: ${{ matrix.stack }}
      PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: ./.github/actions/specwave
        with:
          working-directory: @FOLDER@
          ssh-private-key: ${{ secrets.SSH_PRIVATE_KEY }}
          ssh-known-hosts: ${{ vars.SSH_KNOWN_HOSTS }}
          vault-password: ${{ secrets.ANSIBLE_VAULT_PASSWORD }}
      - name: Apply
        env:
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          SPECWAVE_KUBE_CONFIG_BASE64: ${{ secrets.KUBECONFIG_BASE64 }}
          SOPS_AGE_KEY: ${{ secrets.SOPS_AGE_KEY }}
        # Without --prune, a merge that would remove something fails instead.
        # With exec, the signal of a cancelled job reaches specwave, which then frees the lock.
        run: |
          : "${PULUMI_BACKEND_URL:?set this variable, or the state is lost with the runner}"
          exec @PROGRAM@ up --yes --lock-timeout 10m

  drift:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        stack: [@STACKS@]
    env:
      SPECWAVE_STACK: ${{ matrix.stack }}
      PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: ./.github/actions/specwave
        with:
          working-directory: @FOLDER@
          ssh-private-key: ${{ secrets.SSH_PRIVATE_KEY }}
          ssh-known-hosts: ${{ vars.SSH_KNOWN_HOSTS }}
          vault-password: ${{ secrets.ANSIBLE_VAULT_PASSWORD }}
      - name: Compare
        env:
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          SPECWAVE_KUBE_CONFIG_BASE64: ${{ secrets.KUBECONFIG_BASE64 }}
          SOPS_AGE_KEY: ${{ secrets.SOPS_AGE_KEY }}
        # The job fails when what is running differs from the branch.
        run: |
          : "${PULUMI_BACKEND_URL:?set this variable, or every unit shows as new}"
          exec @PROGRAM@ diff --detailed-exitcode --format markdown >>"$GITHUB_STEP_SUMMARY"
