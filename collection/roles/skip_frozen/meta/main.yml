---
galaxy_info:
  author: The factsd maintainers
  description: Ends the play for each host that may not change, and says why
  license: MIT
  min_ansible_version: "2.14"
allow_duplicates: true
