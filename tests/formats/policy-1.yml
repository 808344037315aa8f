max_age: 60d
expiring_within: 3d
owners: [deploy, 1001]
flags: [maintenance]
not_flags: [billing.tax_exempt]
facts: [a, exception]
fields: {ticket: [crq]}
required_fields: [ticket, owner]
ticket_pattern: 'CHG\d{7}'
date_order: dmy
severity: {hyphenated-key: note, slow-script: off}
ignore:
  - {rule: string-boolean, path: vendor.fact, key: vendor.*, host: db*, reason: vendor's agent, expires: 2027-06-30}
schemas: {app: {type: object}}
allow_unmanaged: [exception]
hierarchy: ["hosts/%{host}", "groups/%{groups}", "%{environment}", global]
datadir: data
lookup_options: {flags: {merge: unique}}
