---
- name: Sort the hosts by whether that was done
  ansible.builtin.group_by:
    key: "factsd_{{ 'missed' if factsd_result is failed or factsd_result is unreachable else done }}"
  vars:
    # A job that is run again finds its work done.
    is_done: "{{ factsd_result is changed or factsd_result.lifted_before | default(false) }}"
    done: "{{ 'changed' if is_done else 'unchanged' }}"
  changed_when: false
