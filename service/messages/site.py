"""The names and codes by which a site's LIMS knows things."""

import os
from typing import Annotated, Literal

from pydantic import Json, StringConstraints, ValidationError

from oncoserve.errors import InputError
from schemas.manifest import Frozen
from schemas.prediction import Prediction
from service.messages.codes import Code

# HL7 gives these names the type IS, of at most 20 characters.
_Name = Annotated[str, StringConstraints(max_length=20, pattern=r"^[^\x00-\x1f|^~\\&]*$")]
_Code = Annotated[str, StringConstraints(max_length=64, pattern=r"^\S+( \S+)*$")]
_Uri = Annotated[str, StringConstraints(pattern=r"^(urn:|https?://)\S+$")]


class Site(Frozen):
    """Each field is set by ONCOSERVE_ and its name in capitals."""

    sending_application: _Name = "oncoserve"
    sending_facility: _Name = ""
    receiving_application: _Name = ""
    receiving_facility: _Name = ""
    hl7_processing_id: Literal["P", "T", "D"] = "P"
    hl7_code_system: _Name = "L"
    fhir_code_system: _Uri = "urn:oncoserve:codes"
    fhir_identifier_prefix: _Uri = "urn:oncoserve:"
    site_codes: Json[dict[str, _Code]] = {}  # noqa: RUF012 - pydantic copies it
    patient_id_key: str | None = None

    @classmethod
    def from_environment(cls) -> "Site":
        given = {name: os.environ.get(f"ONCOSERVE_{name.upper()}") for name in cls.model_fields}
        if not any(given.values()):
            return cls.model_construct()  # A command starts sooner with no validator to build.
        try:
            return cls.model_validate({name: value for name, value in given.items() if value})
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"ONCOSERVE_{str(first['loc'][0]).upper()}: {first['msg']}.") from None

    def code_for(self, code: Code) -> str:
        """The site may rename oncoserve's own codes, never the standard ones."""
        return code.code if code.system else self.site_codes.get(code.code, code.code)

    def patient_id(self, prediction: Prediction) -> str | None:
        """From the order's metadata, and only where the operator has said which key holds it."""
        if self.patient_id_key is None or prediction.metadata is None:
            return None
        value = prediction.metadata.get(self.patient_id_key)
        return (str(value).strip() or None) if type(value) in (str, int) else None
