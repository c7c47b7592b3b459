import java.io.File;
import java.net.InetAddress;
import java.security.KeyStore;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLServerSocket;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;

/** PASSWORD DIRECTORY...: mutual TLS with itself, from each directory's keystore.p12 and truststore.p12. */
class Keystores {
  public static void main(String[] arguments) throws Exception {
    char[] password = arguments[0].toCharArray();
    for (int index = 1; index < arguments.length; index++) {
      KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
      keys.init(KeyStore.getInstance(new File(arguments[index], "keystore.p12"), password), password);
      TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
      trust.init(KeyStore.getInstance(new File(arguments[index], "truststore.p12"), password));
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
      exchange(context);
      System.out.println(arguments[index]);
    }
  }

  static void exchange(SSLContext context) throws Exception {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    try (var listener = (SSLServerSocket) context.getServerSocketFactory().createServerSocket(0, 1, loopback);
        var client = (SSLSocket) context.getSocketFactory().createSocket(loopback, listener.getLocalPort());
        var server = (SSLSocket) listener.accept()) {
      server.setNeedClientAuth(true);
      var sent = new java.util.concurrent.FutureTask<>(() -> {
        client.getOutputStream().write(1);
        return true;
      });
      new Thread(sent).start();
      if (server.getInputStream().read() != 1 || !sent.get()) throw new IllegalStateException("no byte came");
    }
  }
}
