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
  when:
    - skip_frozen_guard is not failed
    - not skip_frozen_guard.may_change | default(true)
    - not skip_frozen_guard.is_under_way | default(false)
  tags: [always]

# Enforcement says if this play has changed the host already. To end it then would leave it half done.
- name: End the play for this host
  ansible.builtin.meta: end_host
  when:
    - not skip_frozen_guard.may_change | default(false)
    - not skip_frozen_guard.is_under_way | default(false)
  tags: [always]
