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

  Notifier() {
    super(
        info(Notifications.EXHAUSTED, "A borrow gave up because every connection was in use"),
        info(Notifications.LEAK, "A connection has been held for too long"),
        info(Notifications.OUTAGE, "Connects have begun to fail"),
        info(Notifications.RECOVERY, "Connects work again"));
  }

  void send(ObjectName source, String type, String message) {
    sendNotification(new Notification(type, source, sequence.incrementAndGet(), message));
  }

  private static MBeanNotificationInfo info(String type, String description) {
    return new MBeanNotificationInfo(
        new String[] {type}, Notification.class.getName(), description);
  }
}
