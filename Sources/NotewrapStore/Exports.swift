@_exported import NotewrapFormat
