"""A client of the service. It loads none of the numerical engine, and pandas only once a data frame is wanted."""

from lssfit.client.documents import Column, Dataset, Problem, ServiceError
from lssfit.client.handles import Job, RemoteModel
from lssfit.client.service import Client

__all__ = ["Client", "Column", "Dataset", "Job", "Problem", "RemoteModel", "ServiceError"]
