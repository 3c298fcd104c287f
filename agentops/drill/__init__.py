"""`agentops drill`: stage failures against real processes, and count the effects from outside.

A drill uses the API as a person would, and believes nothing of the engine that it can count.
"""
