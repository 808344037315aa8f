---
- id: factsd
  name: factsd lint
  description: Checks Ansible local facts, the tasks that deploy them and the plays that read them.
  entry: factsd lint
  language: rust
  # A fact is judged by the task that deploys it, which may be in a file that did not change.
  pass_filenames: false
  always_run: true
