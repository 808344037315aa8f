---
- name: Sort the hosts by whether that was done
  ansible.builtin.group_by:
    key: "factsd_{{ 'missed' if factsd_result is failed or factsd_result is unreachable else done }}"
  vars:
    done: "{{ 'changed' if factsd_result is changed else 'unchanged' }}"
  changed_when: false
