def reason_for(name, kind, details):
    return None
