"""`phoenix serve` without its gRPC receiver, which listens on every interface whatever PHOENIX_HOST says."""

from phoenix.server.grpc_server import GrpcServer
from phoenix.server.main import main


async def stay_closed(_server):
    pass


GrpcServer.__aenter__ = stay_closed
if __name__ == "__main__":
    main()
