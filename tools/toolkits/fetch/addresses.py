"""Which IP addresses belong to the public internet. Nothing here touches the network."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

GLOBAL_UNICAST = IPv6Network("2000::/3")
NAT64 = IPv6Network("64:ff9b::/96")
# What `is_global` lets through, in some or all of the Pythons that we support.
NOT_PUBLIC = [
    ip_network("168.63.129.16/32"),  # Azure's host agent.
    ip_network("192.0.0.0/24"),  # Protocol assignments.
    ip_network("192.88.99.0/24"),  # 6to4 relays.
    ip_network("2001::/23"),  # Protocol assignments, with Teredo.
    ip_network("2002::/16"),  # 6to4, which can wrap any IPv4 address.
    ip_network("3fff::/20"),  # Documentation.
]


def is_allowed(address: Address, also: Iterable[Network] = ()) -> bool:
    if isinstance(address, IPv6Address):
        if address.scope_id:
            return False
        address = address.ipv4_mapped or address
    return is_public(address) or any(address in network for network in also)


def is_public(address: Address) -> bool:
    if address in NAT64:  # How a machine with only IPv6 reaches the IPv4 address at its end.
        return is_public(IPv4Address(address.packed[-4:]))
    if isinstance(address, IPv6Address) and address not in GLOBAL_UNICAST:
        return False
    is_special = address.is_multicast or any(address in network for network in NOT_PUBLIC)
    return address.is_global and not is_special
