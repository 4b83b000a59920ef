"""A prediction as a message for a LIMS: HL7 v2 or FHIR."""
