package io.cistern.internal.management;

import io.cistern.mbeans.Notifications;
import java.util.concurrent.atomic.AtomicLong;
import javax.management.MBeanNotificationInfo;
import javax.management.Notification;
import javax.management.NotificationBroadcasterSupport;
import javax.management.ObjectName;

/** Sends one pool's JMX notifications. */
final class Notifier extends NotificationBroadcasterSupport {
  private final AtomicLong sequence = new AtomicLong();

  /** All types share one entry, because jconsole would show several entries that look alike. */
  Notifier() {
    super(
        new MBeanNotificationInfo(
            new String[] {
              Notifications.EXHAUSTED,
              Notifications.LEAK,
              Notifications.OUTAGE,
              Notifications.RECOVERY,
              Notifications.SWITCH,
              Notifications.SEVERAL_PRIMARIES
            },
            Notification.class.getName(),
            "A borrow found the pool full, a connection is held for too long, connects fail or work again, or the primary changes or is in dispute"));
  }

  void send(ObjectName source, String type, String message) {
    sendNotification(new Notification(type, source, sequence.incrementAndGet(), message));
  }
}
