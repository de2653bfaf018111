"""Serves moto, with the CloudFormation types that a stage refers to and moto lacks.

moto skips a type that it does not know, but fails on a reference to one. With
these, a stage's template deploys unchanged.
"""

import secrets
from typing import Any

from moto.cloudformation.responses import CloudFormationResponse
from moto.core.common_models import CloudFormationModel
from moto.secretsmanager.models import secretsmanager_backends
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import run_simple

# moto reads a model's service from the name of its module.
MODULE = "moto.cloudformation"


class Secret(CloudFormationModel):
    """A real secret in moto's Secrets Manager."""

    __module__ = MODULE

    def __init__(self, arn: str) -> None:
        self.physical_resource_id = arn

    @staticmethod
    def cloudformation_type() -> str:
        return "AWS::SecretsManager::Secret"

    @staticmethod
    def cloudformation_name_type() -> str:
        return "Name"

    @classmethod
    def create_from_cloudformation_json(
        cls, name: str, resource: dict[str, Any], account: str, region: str, **_: Any
    ) -> "Secret":
        length = resource["Properties"]["GenerateSecretString"]["PasswordLength"]
        backend = secretsmanager_backends[account][region]
        backend.create_secret(name, secrets.token_hex(length // 2), None, None, [], None, None, [], False)
        return cls(backend.secrets[name].arn)


def placeholder(kind: str, value: str) -> type[CloudFormationModel]:
    """A type that does nothing, and has value for every attribute."""

    class Placeholder(CloudFormationModel):
        __module__ = MODULE
        physical_resource_id = value

        @staticmethod
        def cloudformation_type() -> str:
            return kind

        @staticmethod
        def cloudformation_name_type() -> str:
            return ""

        @classmethod
        def has_cfn_attr(cls, attr: str) -> bool:
            return True

        def get_cfn_attribute(self, attr: str) -> str:
            return value

        @classmethod
        def create_from_cloudformation_json(cls, *_: Any, **__: Any) -> "Placeholder":
            return cls()

    return Placeholder


# moto finds its models among the live subclasses, so this list keeps them alive.
PLACEHOLDERS = [
    placeholder("AWS::Lambda::Url", "http://function-url.invalid/"),
    placeholder("AWS::CloudWatch::Alarm", "alarm"),
    placeholder("AWS::ServiceDiscovery::PrivateDnsNamespace", "namespace"),
    placeholder("AWS::ServiceDiscovery::Service", "service"),
]

# The CDK calls this for a live stage.
CloudFormationResponse.update_termination_protection = lambda _: (
    "<UpdateTerminationProtectionResponse><UpdateTerminationProtectionResult/></UpdateTerminationProtectionResponse>"
)

run_simple("127.0.0.1", 0, DomainDispatcherApplication(create_backend_app), threaded=True)
