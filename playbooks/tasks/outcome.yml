---
- name: Sort the hosts by whether that was done
  ansible.builtin.group_by:
    key: "factsd_{{ 'missed' if factsd_result is failed or factsd_result is unreachable else 'reached' }}"
  changed_when: false
