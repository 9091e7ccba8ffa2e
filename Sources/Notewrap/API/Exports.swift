// `Vault` takes and returns their types, so one import is enough for an app.
@_exported import NotewrapKeyStore
@_exported import NotewrapKeys
@_exported import NotewrapStore
