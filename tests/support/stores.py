"""Reads what a message_debug block has stored."""

import pmt


def stored_pmts(store, margins=False):
    """Margin reports come by the clock, so they are left out unless asked for."""
    messages = [store.get_message(n) for n in range(store.num_messages())]
    return [message for message in messages if margins or not _is_margin(message)]


def stored(store, margins=False):
    return [pmt.to_python(message) for message in stored_pmts(store, margins)]


def _is_margin(message):
    return pmt.is_dict(message) and pmt.dict_has_key(message, pmt.intern("real_time_factor"))
