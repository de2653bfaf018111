# yaml-language-server: $schema=infra/stages/schema.json
#
# Each stage is one stack, achrelay-<name>. docs/deploy.md explains every field.
# No secret belongs here: the stack keeps them in Secrets Manager.

# Deploys as it stands, with no vendor account and no monolith.
test:
  processor:
    name: simulator
  monolith:
    url: simulator
  webhooks:
    sources: [profitstars, standard]

live:
  # account: "111122223333"
  # region: us-east-1
  proved_on: test
  processor:
    name: profitstars
    url: https://ws.eps.profitstars.com/PV/
    store_id: "1001"
  monolith:
    url: https://billing.example
    max_concurrency: 8
  webhooks:
    sources: [profitstars]
  workers:
    settlement: 2
  network:
    nat_gateways: 2
    # Or join the monolith's VPC:
    # vpc_id: vpc-0123456789abcdef0
    # subnet_ids: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
    # monolith_security_group_id: sg-0123456789abcdef0
  # alarms:
  #   emails: [on-call@billing.example]

# A stage whose name starts with shadow only records: see docs/adopting.md.
# shadow:
#   processor:
#     name: profitstars
#     url: https://ws.eps.profitstars.com/PV/
#     store_id: "1001"
#   webhooks:
#     sources: [profitstars]
