---
# A host that is unknown is ended like the others. Failing it could end the whole play under `serial`.
- name: Look for a freeze  # noqa: ignore-errors
  factsd.core.freeze_guard:
    action: "{{ factsd_action | default([]) }}"
    without_facts: inventory
  register: skip_frozen_guard
  ignore_errors: true
  tags: [always]

# A guard that has failed has said why already.
- name: Say why this host is skipped
  ansible.builtin.debug:
    msg: "{{ skip_frozen_guard.msg }}"
  when: skip_frozen_guard is not failed and not skip_frozen_guard.may_change
  tags: [always]

- name: End the play for this host
  ansible.builtin.meta: end_host
  when: not skip_frozen_guard.may_change | default(false)
  tags: [always]
