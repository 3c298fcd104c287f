"""The dashboard's figures.

    events -> readings -> tallies -> summaries

The watchdog reads each turn that has new events, and replaces its readings. The same transaction
adds the difference to the tallies of 5 minutes, an hour, 4 hours and a day. A figure adds up the
few tallies that cover its range, and its rows are the readings in that range, so the two agree.
"""
