"""Runs that are booked for later, once or repeating."""

from bot.features.bookings import form, handlers, samples, sections, service, store
from bot.features.bookings.model import BOOKING_MESSAGE, BOOKING_NOTICE_MESSAGE
from bot.kernel.feature import Feature
from bot.kernel.outbox.render import MessageKind

FEATURE = Feature(
    actions=[form.Book, form.Rebook],
    jobs=[service.BOOKING],
    messages=[
        MessageKind(BOOKING_MESSAGE, service.render_booking, service.subjects_of_booking),
        MessageKind(
            BOOKING_NOTICE_MESSAGE, service.render_booking, service.subjects_of_booking, is_for_owner=True
        ),
    ],
    handlers=[handlers.register],
    on_change={store.BOOKINGS: store.booking_changed},
    retention=store.RETENTION,
    extensions=[*sections.SECTIONS, form.SECTION],
    samples=samples.build,
)
