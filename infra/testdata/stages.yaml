# Between them these stages take every branch of the construct.
test:
  processor: {name: simulator}
  monolith: {url: simulator}
  webhooks: {sources: [profitstars, standard]}

live:
  account: "111122223333"
  region: us-east-2
  processor: {name: profitstars, url: "https://vendor.example/PV/", client_id: client-7, token_url: "https://vendor.example/token"}
  monolith: {url: "https://billing.example", max_concurrency: 10}
  webhooks: {sources: [profitstars], max_concurrency: 50}
  workers: {settlement: 3, submission_min: 2, submission_max: 6}
  network: {vpc_id: vpc-0123456789abcdef0, subnet_ids: [subnet-0123456789abcdef0, subnet-0123456789abcdef1], monolith_security_group_id: sg-0123456789abcdef0}
  alarms: {emails: [on-call@billing.example]}
  tuning: {ACHRELAY_QUIET_PERIOD: 20m}

stripe:
  processor: {name: stripe}
  monolith: {url: "https://staging.billing.example"}
  webhooks: {sources: [stripe]}
  network: {nat_gateways: 2}

shadow:
  processor: {name: profitstars, url: "https://vendor.example/PV/", store_id: "1001"}
  webhooks: {sources: [profitstars]}
